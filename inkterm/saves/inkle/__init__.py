"""The codec for the JSON of `state.ToJson()` in inkle's runtime and inkjs, which has no history or story."""
