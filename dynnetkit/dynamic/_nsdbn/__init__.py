"""The non-stationary DBN (nsDBN; Robinson and Hartemink 2010). Start reading at ``nsdbn``."""
