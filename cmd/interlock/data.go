package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func dataCommand() *cobra.Command {
	put := &cobra.Command{
		Use: "put PATH [JSON]", Short: "Set what is at a path, from the argument or from standard input", Args: cobra.RangeArgs(1, 2),
		Example: `  interlock data put users/u1 '{"plan": "pro"}'` + "\n  interlock data put users < users.json",
		RunE:    action(putData).run,
	}
	get := &cobra.Command{Use: "get PATH", Short: "Print what is at a path", Args: cobra.ExactArgs(1), RunE: action(getData).run}
	remove := &cobra.Command{Use: "delete PATH", Short: "Remove what is at a path", Args: cobra.ExactArgs(1), RunE: action(deleteData).run}
	return operating("data", "Change the live data, which rules read and no revision holds", put, get, remove)
}

func putData(ctx context.Context, admin *pdp.Admin, args []string) error {
	request := &pb.PutDataRequest{Path: args[0]}
	if len(args) == 2 && args[1] != "-" {
		request.ValueJson = args[1]
	} else {
		text, err := io.ReadAll(io.LimitReader(bom.NewReader(os.Stdin), pb.MaxMessageSize))
		if err != nil {
			return err
		}
		request.ValueJson = string(text)
	}
	if !utf8.ValidString(request.ValueJson) {
		return errors.New("the data is not UTF-8: save it in that encoding")
	}
	response, err := admin.PutData(ctx, request)
	if response.GetCaveat() != "" {
		fmt.Fprintln(os.Stderr, wire.Visible(response.GetCaveat()))
	}
	return err
}

func getData(ctx context.Context, admin *pdp.Admin, args []string) error {
	response, err := admin.GetData(ctx, &pb.GetDataRequest{Path: args[0]})
	if err == nil {
		_, err = fmt.Println(wire.Visible(response.GetValueJson()))
	}
	return err
}

func deleteData(ctx context.Context, admin *pdp.Admin, args []string) error {
	_, err := admin.DeleteData(ctx, &pb.DeleteDataRequest{Path: args[0]})
	return err
}
