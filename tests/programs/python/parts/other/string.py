def own() -> str:
    return "mine"
