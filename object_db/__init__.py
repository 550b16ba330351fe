"""The object database: taxonomy, catalog, importers and the starter objects."""
