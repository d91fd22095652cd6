"""The default templates."""

_SHARED = [
    "label[-1]",
    "lower[0]",
    "lower[-1]",
    "lower[1]",
    "lower[-2]",
    "lower[2]",
    "shape[0]",
    "prefix2[0]",
    "prefix3[0]",
    "suffix2[0]",
    "suffix3[0]",
    "suffix4[0]",
    "outline[-1] & outline[0]",
    "outline[0] & outline[1]",
    "usual_labels[0]",
    "usual_labels[0] & outline[0]",
    "usual_labels[1]",
    "usual_case[0] & outline[0]",
]

TAGGER = {
    "default": [
        *_SHARED,
        "prefix1[0]",
        "suffix1[0]",
        "suffix3[1]",
        "lower[-1] & lower[0]",
        "lower[0] & lower[1]",
        "lower[0] & usual_labels[1]",
        "usual_labels[-2]",
        "usual_labels[2]",
        "usual_labels[1] & usual_labels[2]",
        "label[-1] & usual_labels[0]",
        "label[-1] & lower[0]",
    ]
}

NER = {
    "default": [
        *_SHARED,
        "outline[-1] & outline[0] & outline[1]",
        "lower[-1] & outline[0]",
        "outline[0] & lower[1]",
        "outline[0] & outline[1] & outline[2]",
        "usual_case[-1] & outline[-1] & outline[0]",
        "usual_case[1] & outline[0] & outline[1]",
        "prefix4[0]",
        "suffix1[0] & outline[0]",
        "suffix2[0] & outline[0]",
        "suffix3[-1]",
        "suffix3[1]",
        "label[-1] & usual_case[0] & outline[0]",
        "label[-1] & outline[0]",
        "label[-1] & usual_labels[0]",
    ]
}


def list_templates(attribute: str) -> list[str]:
    """The templates that each word list adds."""
    before, here, after = (f"{attribute}[{offset}]" for offset in (-1, 0, 1))
    return [here, f"{before} & {here}", f"{here} & {after}", f"{here} & outline[0]"]
