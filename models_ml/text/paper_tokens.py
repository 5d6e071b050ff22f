"""The flu paper's preprocessing (A.1.2). Only its models see the result; annotators see the original."""

import re

from nltk.tokenize import TweetTokenizer

from models_ml.text.ngrams import LONGEST_TEXT

REPLACEMENTS = [
    (re.compile(r"https?://\S+|\bwww\.\S+"), " <url> "),
    (re.compile(r"(?<![\w&])#\w+"), " <hashtag> "),
    (re.compile(r"\B@\w+"), " <user> "),
    (re.compile(r"([!?.,*~-])\1+"), r" \1 <repeat> "),
]
TOKENIZER = TweetTokenizer(preserve_case=False, match_phone_numbers=False)


def paper_tokens(text: str) -> list[str]:
    text = text[:LONGEST_TEXT]
    for pattern, replacement in REPLACEMENTS:
        text = pattern.sub(replacement, text)
    return TOKENIZER.tokenize(text)
