# Jython runs this too, so its types are in comments, and Pig provides the decorator.
@outputSchema("length:int")  # type: ignore[name-defined, untyped-decorator]  # noqa: F821
def length(text):  # type: (str) -> int
    return len(text)
