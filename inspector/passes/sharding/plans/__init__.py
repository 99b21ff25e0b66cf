"""Recognises a model's plan of parallelism, and finds where its annotations depart from it.

`dimensions` and `weights` say what each dimension is to the model, and `recognition` names the
plan. `review` looks for each kind of departure, and confirms it by a trial run with the fix.
"""
