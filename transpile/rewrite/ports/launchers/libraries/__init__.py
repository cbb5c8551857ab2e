"""What the ports from deepspeed and accelerate, the launchers of libraries, are made of."""
