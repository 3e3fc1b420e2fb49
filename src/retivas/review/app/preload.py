"""A worker imports this while the person is still choosing, so that the first result need not wait for the networks."""

import retivas.pipeline
import retivas.store.folder  # noqa: F401
from retivas.model import load_model

load_model("default").inputs  # noqa: B018
