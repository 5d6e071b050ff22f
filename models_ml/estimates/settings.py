from models_ml.settings import Section


class FindingsSettings(Section):
    """The [findings] table of a study file."""
