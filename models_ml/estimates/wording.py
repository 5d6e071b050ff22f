def in_words(name: str) -> str:
    """A column's name as a heading or an axis shows it. Files keep the name itself."""
    return name.replace("_", " ")
