// Starts Swagger UI at /docs. Without `validatorUrl: null` it may call a validator elsewhere.

SwaggerUIBundle({ url: "openapi.json", dom_id: "main", deepLinking: true, validatorUrl: null });
