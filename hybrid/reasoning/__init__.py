"""From facts to a verdict. Pellet is the only rule engine; everything else reads its answers."""
