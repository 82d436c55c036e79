"""A transformer that is small enough to train in a test."""

from casline import Document
from tests.support.running import TINY


def tiny_bert(folder):
    """Saves a BERT with random weights and room for few word pieces, and returns its folder."""
    import tokenizers
    import transformers

    text = Document.read(TINY).text
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    pieces += sorted({*set(text), *(f"##{c}" for c in text), *text.split()[::2]})
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordPiece({p: n for n, p in enumerate(pieces)}, unk_token="[UNK]")
    )
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=48,
    )
    transformers.set_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder
