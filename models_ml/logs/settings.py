from models_ml.settings import Section


class SearchSettings(Section):
    """The [search] table of a study file."""
