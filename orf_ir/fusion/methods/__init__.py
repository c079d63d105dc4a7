"""The fusion methods, by family. Defining one registers it."""
