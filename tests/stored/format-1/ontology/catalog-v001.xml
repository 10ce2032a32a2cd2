<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<catalog prefer="public" xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
    <uri name="https://hybrid.example/ontology/core" uri="core.owl"/>
    <uri name="https://hybrid.example/ontology/hulls" uri="hulls.owl"/>
</catalog>
