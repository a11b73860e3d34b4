package cli

import (
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
)

// maxTools bounds the search for a tool in a list that may never end.
const maxTools = 10_000

func callCommand() *cobra.Command {
	return throughGateway(&cobra.Command{
		Use: "call SERVER TOOL [KEY=VALUE]...", Short: "Call a tool, with arguments typed by its schema",
		Example: "  toolquay call weather get_forecast city=Beijing days=3\n" +
			"  toolquay call orders query_order order_id=ORD-1001 --tenant acme -o json\n" +
			"  toolquay call team/notes add tags=work tags=urgent 'due={\"days\": 2}'",
		ValidArgsFunction: completeTool,
	}, func(r *run, session *mcp.ClientSession, args []string) error {
		tool, err := r.findTool(session, args[0])
		if err != nil {
			return err
		}
		arguments, err := typedArguments(tool.InputSchema, args[1:])
		if err != nil {
			return failure{exitUsage, err.Error(), tool.Name + " takes " + describeArguments(tool.InputSchema) + "."}
		}
		params := &mcp.CallToolParams{Name: tool.Name, Arguments: arguments}
		params.SetProgressToken("call")
		result, err := session.CallTool(r.ctx, params)
		if err != nil {
			return err
		}
		return r.printToolResult(result)
	})
}

func (r *run) findTool(session *mcp.ClientSession, name string) (*mcp.Tool, error) {
	var others []string
	for tool, err := range session.Tools(r.ctx, nil) {
		if err != nil || tool.Name == name {
			return tool, err
		}
		if others = append(others, tool.Name); len(others) == maxTools {
			break
		}
	}
	return nil, failure{exitNotFound, fmt.Sprintf("there is no tool %q that you may use", name), "You may use: " + summary(others) + "."}
}

func summary(names []string) string {
	const shown = 30
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return either(len(names) == 0, "none", strings.Join(names, ", "))
}

func (r *run) printToolResult(result *mcp.CallToolResult) (err error) {
	text := render(result.Content...)
	switch {
	case r.json:
		err = r.printJSON(result)
	case result.IsError: // the error below has the text
	case len(result.Content) == 0 && result.StructuredContent != nil:
		err = r.printJSON(result.StructuredContent)
	default:
		err = r.printText(text)
	}
	if err == nil && result.IsError {
		return failure{exitCode: exitToolError, message: "the tool reported an error: " + text}
	}
	return err
}

func readCommand() *cobra.Command {
	return throughGateway(&cobra.Command{
		Use: "read SERVER URI", Short: "Read a resource",
		Example: "  toolquay read weather weather://report/daily", ValidArgsFunction: completeServer,
	}, func(r *run, session *mcp.ClientSession, args []string) error {
		result, err := session.ReadResource(r.ctx, &mcp.ReadResourceParams{URI: args[0]})
		if err != nil {
			return err
		}
		if r.json {
			return r.printJSON(result)
		}
		_, onScreen := terminal(r.out)
		for _, resource := range result.Contents {
			if resource.Blob != nil && !onScreen {
				_, err = r.out.Write(resource.Blob)
			} else {
				err = r.printText(renderResource(resource))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func promptCommand() *cobra.Command {
	return throughGateway(&cobra.Command{
		Use: "prompt SERVER NAME [KEY=VALUE]...", Short: "Get a prompt",
		Example: "  toolquay prompt orders complaint_reply order_id=ORD-1001 tone=formal", ValidArgsFunction: completeServer,
	}, func(r *run, session *mcp.ClientSession, args []string) error {
		params := &mcp.GetPromptParams{Name: args[0], Arguments: map[string]string{}}
		for _, pair := range args[1:] {
			key, value, err := splitPair(pair)
			if err != nil {
				return usage(r.cmd, "%v", err)
			}
			params.Arguments[key] = value
		}
		result, err := session.GetPrompt(r.ctx, params)
		if err != nil {
			return err
		}
		if r.json {
			return r.printJSON(result)
		}
		var messages []string
		for _, message := range result.Messages {
			messages = append(messages, fmt.Sprintf("[%s]\n%s", message.Role, render(message.Content)))
		}
		return r.printText(strings.Join(messages, "\n\n"))
	})
}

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
