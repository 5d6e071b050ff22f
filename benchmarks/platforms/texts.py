import random


def tweets(count: int, seed: int = 0) -> list[str]:
    """Simulated, distinct texts of a tweet's length."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("etaoinshrdlucmfwyp", k=chance.randint(2, 9))) for _ in range(20_000)]
    return [" ".join(chance.choices(words, k=chance.randint(10, 28))) for _ in range(count)]


def items_csv(texts: list[str], prefix: str = "t") -> bytes:
    return ("id,text\n" + "".join(f"{prefix}{number},{text}\n" for number, text in enumerate(texts))).encode()


def choice_for(text: str) -> str:
    """What simulated annotators answer: something that a model can learn."""
    return "yes" if "th" in text else "no"
