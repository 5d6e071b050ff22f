from models_ml.settings import Section


class TextSettings(Section):
    """The [text] table of a study file."""
