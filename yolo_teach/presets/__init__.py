"""The architectures and the recipes that have names."""

from .architectures import ARCHITECTURES, RECIPES, design_for, is_architecture, recipe_for

__all__ = ["ARCHITECTURES", "RECIPES", "design_for", "is_architecture", "recipe_for"]
