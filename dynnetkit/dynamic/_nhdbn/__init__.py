"""The non-homogeneous DBN (nhDBN; Grzegorczyk and Husmeier 2013).

``nhdbn`` is the public function. Read ``regression`` (the model of one target), ``evidence`` (its
likelihood), then ``exact`` and ``rjmcmc`` (two ways to its posterior).
"""
