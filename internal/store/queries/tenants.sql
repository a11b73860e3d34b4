-- name: GetTenant :one
SELECT * FROM tenants WHERE name = $1;
