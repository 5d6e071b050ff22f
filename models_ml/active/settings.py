from models_ml.settings import Section


class ActiveSettings(Section):
    """The [active] table of a study file."""
