"""Amounts as people read them."""


def format_size(size: float) -> str:
    """Bytes in decimal units, as Ollama and Hugging Face show them."""
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.1f} {unit}" if size < 10 and unit != "B" else f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"
