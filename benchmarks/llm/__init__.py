"""The example language model beside llama.cpp."""
