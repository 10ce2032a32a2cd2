"""Where real pictures go when no domain is named.

    python benchmarks/domain_choice.py [--every N] [--sonar-model FILE]

A picture counts as unseen if the model that would wrongly take it was not trained on it.
"""

import argparse
import hashlib
from collections import Counter
from pathlib import Path

import hybrid
from hybrid.classification.batch import Request, classify_all
from hybrid.images.find import find_images

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SONAR = "sonar/*/*", "sonar-mines/*/images", "sonar-rock", "sonar-effigy/images", "seabed/*/images"


def unseen(paths: list[Path], domain: hybrid.Domain) -> list[Path]:
    trained = set(domain.detector.settings.training["trained_on"])
    return [it for it in paths if hashlib.sha256(it.read_bytes()).hexdigest()[:16] not in trained]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="Take every Nth sonar image.")
    parser.add_argument("--sonar-model", type=Path)
    asked = parser.parse_args()
    domains = hybrid.load("sonar", model=asked.sonar_model), hybrid.load("drain")
    sonar = find_images([folder for pattern in SONAR for folder in sorted(DATA.glob(pattern))])
    sets = {
        "Sonar images": sonar[:: asked.every],
        "Unseen photos": unseen(find_images([DATA / "drain"]), domains[0]),
    }
    for title, paths in sets.items():
        found = Counter[str]()
        for record in classify_all(domains, paths, Request()):
            found[f"{record.domain} {record.status}" if record.facts else record.status] += 1
            found.update(
                f"doubt: {it.kind}" for it in record.doubts if it.kind in ("domain", "colours")
            )
        print(
            f"{title}: {len(paths)}",
            *(f"  {n} {kind}" for kind, n in sorted(found.items())),
            sep="\n",
        )


if __name__ == "__main__":
    main()
