package cli

import (
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// render returns contents as text, with a line that stands for each one that is not.
func render(contents ...mcp.Content) string {
	var parts []string
	for _, content := range contents {
		switch content := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, content.Text)
		case *mcp.ImageContent:
			parts = append(parts, renderBytes(content.MIMEType, content.Data))
		case *mcp.AudioContent:
			parts = append(parts, renderBytes(content.MIMEType, content.Data))
		case *mcp.ResourceLink:
			parts = append(parts, labelled(content.URI, content.Name))
		case *mcp.EmbeddedResource:
			parts = append(parts, renderResource(content.Resource))
		}
	}
	return strings.Join(parts, "\n")
}

func renderResource(resource *mcp.ResourceContents) string {
	switch {
	case resource == nil:
		return ""
	case resource.Blob != nil:
		return renderBytes(resource.MIMEType, resource.Blob)
	}
	return resource.Text
}

func renderBytes(mimeType string, data []byte) string {
	return fmt.Sprintf("[%s, %d bytes: -o json has them]", mimeType, len(data))
}
