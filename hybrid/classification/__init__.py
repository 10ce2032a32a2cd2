"""From pictures or facts to records.

    picture --observe--> evidence --decide--> record --explain--> record

Each step is a plain function. `Domain` is a front for them, and none of them imports it.
"""
