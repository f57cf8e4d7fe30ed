// Package maxpods evaluates a NodeConfig's maxPodsExpression, which is CEL.
package maxpods

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
)

// The limits on an expression. The cost is in CEL's units, about one a step.
const (
	MaxLength = 4096
	MaxDepth  = 32
	MaxCost   = 10_000
)

// Vars are what an expression can read.
type Vars struct {
	// DefaultENIs is default_enis, the interfaces of the default network card.
	DefaultENIs int
	// IPsPerENI is ips_per_eni.
	IPsPerENI int
	// MaxPods is max_pods, the number of pods that would hold with no expression.
	MaxPods int
}

// Check reports an expression that does not compile, or that gives a number of
// pods on neither a small, a middling nor a large instance.
func Check(expression string) error {
	program, err := compile(expression)
	if err != nil {
		return err
	}
	for _, vars := range []Vars{{15, 50, 737}, {2, 2, 4}, {4, 15, 58}} {
		if _, err = run(program, vars); err == nil {
			break
		}
	}
	return err
}

// Evaluate returns the number of pods that expression gives.
func Evaluate(expression string, vars Vars) (int, error) {
	program, err := compile(expression)
	if err != nil {
		return 0, err
	}
	return run(program, vars)
}

func compile(expression string) (cel.Program, error) {
	if len(expression) > MaxLength {
		return nil, fmt.Errorf("the expression is longer than the limit of %d bytes", MaxLength)
	}
	env, err := cel.NewEnv(
		cel.Variable("default_enis", cel.IntType),
		cel.Variable("ips_per_eni", cel.IntType),
		cel.Variable("max_pods", cel.IntType),
		cel.ParserRecursionLimit(MaxDepth),
	)
	if err != nil {
		return nil, fmt.Errorf("setting up CEL: %w", err)
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		message := strings.TrimSuffix(first.Message, " (in container '')")
		if strings.HasPrefix(message, "undeclared") {
			message += "; the variables are default_enis, ips_per_eni and max_pods"
		}
		return nil, fmt.Errorf("column %d: %s", max(first.Location.Column(), 0)+1, message)
	}
	if ast.OutputType().IsExactType(cel.BoolType) {
		return nil, errors.New("the expression gives true or false, not a number of pods")
	}
	return env.Program(ast, cel.CostLimit(MaxCost))
}

func run(program cel.Program, vars Vars) (int, error) {
	result, _, err := program.Eval(map[string]any{
		"default_enis": vars.DefaultENIs, "ips_per_eni": vars.IPsPerENI, "max_pods": vars.MaxPods,
	})
	if err != nil {
		return 0, fmt.Errorf("evaluating the expression: %w", err)
	}
	pods, isInt := result.ConvertToType(cel.IntType).(types.Int)
	if !isInt || pods < 1 || pods > math.MaxInt32 {
		return 0, fmt.Errorf("the expression gives %v, not a number of pods from 1 to %d", result.Value(), math.MaxInt32)
	}
	return int(pods), nil
}
