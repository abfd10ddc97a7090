package admin

import (
	"context"
	"path"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Role may do all that a lower one may. The zero Role may do nothing.
type Role int

// The roles, lowest first.
const (
	Viewer Role = iota + 1
	Approver
	Admin
)

var roleNames = [...]string{"none", "viewer", "approver", "admin"}

func (r Role) String() string { return roleNames[r] }

// ParseRole returns the zero Role for a word that names none.
func ParseRole(name string) Role { return Role(max(0, slices.Index(roleNames[:], name))) }

// An Operator is a person who calls the admin API.
type Operator struct {
	Name string
	Role Role
	// Groups are those that the person's credential names.
	Groups []string
}

// Always takes every call for one of an admin with that name.
func Always(name string) func(context.Context) (Operator, error) {
	return func(context.Context) (Operator, error) { return Operator{Name: name, Role: Admin}, nil }
}

// require returns the caller's name, if the caller has a role or a higher one. Every
// call of the API starts with it, whichever way it came.
func (s *Service) require(ctx context.Context, role Role) (string, error) {
	operator, err := s.requireOperator(ctx, role)
	return operator.Name, err
}

// requireOperator is require for a call that needs more than the name.
func (s *Service) requireOperator(ctx context.Context, role Role) (Operator, error) {
	operator, err := s.operator(ctx)
	if err != nil {
		return Operator{}, err
	}
	if operator.Role < role {
		err := status.Errorf(codes.PermissionDenied, "this needs the role %s, and %s has the role %s", role, operator.Name, operator.Role)
		return Operator{}, s.refuse(ctx, operator.Name, err)
	}
	return operator, nil
}

// refuse records why the method that is being called is refused, and returns that.
func (s *Service) refuse(ctx context.Context, operator string, cause error) error {
	method, _ := grpc.Method(ctx)
	s.Refused(ctx, operator, &pb.AuditRecord{Reason: path.Base(method) + ": " + status.Convert(cause).Message()})
	return cause
}
