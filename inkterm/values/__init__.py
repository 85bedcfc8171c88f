"""ink's value types and operators, with the arithmetic of .NET."""
