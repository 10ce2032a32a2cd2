"""The rules read straight from their definitions, one item at a time.

An opinion is a dict from frozensets of classes to masses. The PCR6 benchmark times this file too.
"""

from collections import defaultdict
from itertools import product
from math import prod


def choices(opinions):
    for chosen in product(*(opinion.items() for opinion in opinions)):
        sets, masses = zip(*chosen, strict=True)
        yield sets, masses, frozenset.intersection(*sets)


def conjunctive(opinions):
    fused = defaultdict(float)
    for _, masses, common in choices(opinions):
        fused[common] += prod(masses)
    return fused


def dempster(opinions):
    agreed = {chosen: mass for chosen, mass in conjunctive(opinions).items() if chosen}
    total = sum(agreed.values())
    return {chosen: mass / total for chosen, mass in agreed.items()} or {frozenset(): 1.0}


def dubois_prade(opinions):
    fused = defaultdict(float)
    for sets, masses, common in choices(opinions):
        fused[common or frozenset.union(*sets)] += prod(masses)
    return fused


def pcr6(opinions):
    fused = defaultdict(float)
    for sets, masses, common in choices(opinions):
        if common:
            fused[common] += prod(masses)
        else:
            share = prod(masses) / sum(masses)
            for chosen, mass in zip(sets, masses, strict=True):
                fused[chosen] += mass * share
    return fused


def belief(opinion, asked):
    return sum(mass for chosen, mass in opinion.items() if chosen and chosen <= asked)


def plausibility(opinion, asked):
    return sum(mass for chosen, mass in opinion.items() if chosen & asked)


def pignistic(opinion, name):
    spread = sum(mass / len(chosen) for chosen, mass in opinion.items() if name in chosen)
    return spread and spread / (1 - opinion.get(frozenset(), 0))
