"""The softmax-margin segmental RNN of Swayamdipta et al. (2017), with its syntactic scaffold."""
