"""What `bayesmilter check` looks at, one file a subject. Nothing here changes the machine."""
