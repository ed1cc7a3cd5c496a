"""The shipped text encoder, from the settings through a real worker to a prediction."""

from annotate_server.errors import Unavailable
from annotate_server.predicting.encoders.encoder import DEFAULT_ENCODER, load_encoder
from tests.running import WORDS, missing, texts

# None of these words is in the pool, so only the encoder can tell what they are about.
UNSEEN = {
    "sport": ["Football!", "Hockey playoffs", "Olympic athletes"],
    "food": ["Pizza, salad.", "Spicy noodles", "Chocolate cake"],
    "money": ["Taxes; dollars.", "Mortgage debt", "Cash payment"],
}


def test_a_worker_encodes_the_pool_and_the_model_knows_words_that_it_never_saw(own_server):
    try:
        load_encoder(DEFAULT_ENCODER)
    except Unavailable as error:
        missing(str(error))
    admin = own_server(encoder="default").start().admin
    pool, truth = texts(60, tuple(WORDS))
    project = admin.project(pool[:45], WORDS, model="auto")
    admin.label(project, list(truth)[:36], truth)
    encoder = admin.settle(project)["learning"]["encoder"]
    assert (encoder["state"], encoder["encoded"]) == ("ready", 45), encoder
    assert admin.ok("GET", f"{project}/metrics")["model"]["encoder"]

    asked = [{"data": {"text": text}} for each in UNSEEN.values() for text in each]
    found = admin.ok("POST", f"{project}/predictions", items=asked)["predictions"]
    assert [each["label"] for each in found] == [name for name, each in UNSEEN.items() for _ in each]

    admin.ok("POST", f"{project}/items", items=pool[45:])
    learning = admin.settle(project)["learning"]
    assert (learning["error"], learning["encoder"]["encoded"]) == (None, 60)
