import xml.etree.ElementTree as ElementTree
from pathlib import Path

ROOT = Path(__file__).parent.parent

AWKWARD_LABELS = [
    *["x>0", "a|b", "{w}", "a:b", "C:\\new\\", "&lt;", "</script>", "θ₁"],
    *["\\N", '"quoted"', "<b>", "<!--", "it's ]]>", "&#92;", "<img src=x onerror=alert(1)>"],
]


def svg_texts(picture):
    tree = ElementTree.fromstring(picture.pipe(format="svg"))
    return [element.text for element in tree.iter() if element.tag.endswith("}text")]


def svg_tooltips(picture):
    tree = ElementTree.fromstring(picture.pipe(format="svg"))
    return [text for e in tree.iter() for key, text in e.attrib.items() if key.endswith("title")]


def data_of(model):
    return [p.data for p in model.parameters()]
