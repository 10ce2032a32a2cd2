"""Ontology files: the one loader, SWRL rules as text and as RDF, and edits that keep the rest."""
