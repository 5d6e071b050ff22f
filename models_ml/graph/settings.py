from models_ml.settings import Section


class GraphSettings(Section):
    """The [graph] table of a study file."""
