"""From pieces to sightings, and from sightings to one contact for each object."""
