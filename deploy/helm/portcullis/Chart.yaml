apiVersion: v2
name: portcullis
description: A post-quantum key authority, and optional proxies
type: application
version: 0.1.0
appVersion: "0.1.0"
