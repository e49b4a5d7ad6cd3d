"""What one slip of the fingers does to a word."""


def is_one_slip(typed: str, meant: str) -> bool:
    """A letter left out, added or mistaken, or two letters swapped."""
    if abs(len(typed) - len(meant)) > 1:
        return False
    same = next((at for at, it in enumerate(typed) if it != meant[at : at + 1]), len(typed))
    typed, meant = typed[same:], meant[same:]
    is_swap = typed[:2] == meant[:2][::-1] and typed[2:] == meant[2:]
    return typed != meant and (
        is_swap or typed[1:] == meant[1:] or typed[1:] == meant or typed == meant[1:]
    )


def spared_ends(typed: str) -> tuple[str, str]:
    """One slip leaves the word's start or its end as it was meant."""
    middle = len(typed) // 2
    return typed[:middle], typed[middle + 1 :]
