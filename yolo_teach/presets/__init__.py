"""The architectures and the recipes that have names."""

from .architectures import design_for, is_architecture
from .recipes import MIN_STEPS, RECIPES, default_recipe_name, recipe_named

__all__ = ["MIN_STEPS", "RECIPES", "default_recipe_name", "design_for", "is_architecture", "recipe_named"]
