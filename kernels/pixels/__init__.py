"""How pixels enter and leave the kernels."""
