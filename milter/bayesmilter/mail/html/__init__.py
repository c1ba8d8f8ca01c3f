"""An HTML part as its reader sees it. Nothing is ever fetched or run."""
