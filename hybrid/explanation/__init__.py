"""LIME: which regions of a picture a cue or a class rests on."""
