SwaggerUIBundle({ url: "/api/schema/", dom_id: "#api-docs", docExpansion: "none", validatorUrl: null });
