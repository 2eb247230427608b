"""From samples and a recipe to a model, and how good that model is."""

from inkdigit.training.evaluation import Evaluation, evaluate
from inkdigit.training.loop import Progress
from inkdigit.training.recipe import RECIPES, Recipe
from inkdigit.training.run import train

__all__ = ["RECIPES", "Evaluation", "Progress", "Recipe", "evaluate", "train"]
