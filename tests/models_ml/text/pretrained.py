"""A tiny BERT with random weights, which goes through the real loaders with no download."""

import re

from models_ml.text.simulate import simulate_tweets


def save_tiny_bert(folder):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted(set(re.findall(r"\w+", " ".join(simulate_tweets(500)["text"]).lower())))
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    model = BertModel(BertConfig(vocab_size=len(vocabulary), **shape))
    # Words must outweigh positions, as in a trained model, or a few steps of fine-tuning learn nothing.
    model.embeddings.position_embeddings.weight.data.zero_()
    model.embeddings.token_type_embeddings.weight.data.zero_()
    model.save_pretrained(folder)
    return str(folder)
