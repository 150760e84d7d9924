"""How the fields of a contract are declared, validated and described as JSON Schema."""
