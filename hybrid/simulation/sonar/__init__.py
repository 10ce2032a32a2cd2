"""A side-scan simulator: solids on a height field, lit at a grazing angle, under speckle.

Arrays are float32 (rows, columns). A row is a ping and sound travels towards higher columns.
Heights are in pixels. `reach` is the length of a shadow for each unit of height.
"""
