"""A SigLIP model small enough to make in a second, for tests that must not reach the hub."""

import numpy as np
import torch
from helpers import COLOURS, picture
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, SiglipConfig, SiglipModel

from imgml.models.encoders import TEMPLATES


def tiny_tower(folder):
    """Writes one that matches `picture(colour)` with the words red, green and blue, and ignores all other words."""
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(["?", *COLOURS])}, unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenise = PreTrainedTokenizerFast(tokenizer_object=words, pad_token="?")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    text = {"vocab_size": 4, "max_position_embeddings": 12, "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    torch.manual_seed(0)
    model = SiglipModel(
        SiglipConfig(
            text_config={**sizes, **text, "num_hidden_layers": 1},
            vision_config={**sizes, "num_hidden_layers": 2, "image_size": 32, "patch_size": 8},
        )
    )
    model.logit_scale.requires_grad_(False).fill_(np.log(10))

    texts = [template.format(colour) for template in TEMPLATES for colour in COLOURS]
    ids = tokenise(texts, padding="max_length", max_length=12, return_tensors="pt").input_ids
    images = np.stack([picture(colour, 9000 + seed, (32, 32)) for seed in range(4) for colour in COLOURS])
    pixels = torch.from_numpy(images).permute(0, 3, 1, 2) / 127.5 - 1
    matches = (torch.arange(len(images))[:, None] % 3 == torch.arange(len(texts)) % 3) / len(TEMPLATES)
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(40):
        optimiser.zero_grad()
        logits = model(input_ids=ids, pixel_values=pixels).logits_per_image
        torch.nn.functional.cross_entropy(logits, matches).backward()
        optimiser.step()
    model.save_pretrained(folder)
    tokenise.save_pretrained(folder)
    return folder
