"""Small PDFs and pictures that lead to TARGET."""

from io import BytesIO

import zxingcpp
from PIL import Image

TARGET = "https://pay.example.com/x"


def pdf(drawing):
    link = f"<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({TARGET})>>>>"
    page = (
        "/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>"
    )
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>"]
    objects += [
        f"<</Type/Page/Parent 2 0 R{page}/Annots[{link}]>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
    ]
    body = "".join(f"{number} 0 obj{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode()


def qr_code(kind):
    code = zxingcpp.create_barcode(TARGET, zxingcpp.BarcodeFormat.QRCode).to_image(scale=5)
    Image.fromarray(code).convert("RGB").save(file := BytesIO(), kind)
    return file.getvalue()
